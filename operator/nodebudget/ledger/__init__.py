"""What is known of each node, with its history. Live data and recordings both enter here."""
