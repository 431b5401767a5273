"""How early, how exact and how quiet the forecast is, beside a straight line and the order by QoS class."""
