"""Reading: credentials, lists and watches, kubelet polling, recordings."""
