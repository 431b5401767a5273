"""What each provider's kubelet withholds from a node, and which of those rules a Node follows."""

from nodebudget.model.reservations.inference import infer

__all__ = ["infer"]
