"""A real kubelet and containerd in an emulated machine, where they can run out of things and harm nothing."""
