"""The baseline: least squares over the last ten minutes, extended fifteen, as PromQL's predict_linear does."""

from collections import deque
from statistics import linear_regression

WINDOW, HORIZON = 600, 900


class StraightLine:
    def __init__(self) -> None:
        self._points: deque[tuple[float, float]] = deque()

    def crossing(self, time: float, headroom: float) -> float | None:
        """Takes a sample, and gives the time at which the line reaches zero, if that is within the horizon."""
        points = self._points
        if not points or time > points[-1][0]:
            points.append((time, headroom))
        while time - points[0][0] > WINDOW:
            points.popleft()
        if len(points) < 3:
            return None
        slope, at_present = linear_regression([t - time for t, _ in points], [value for _, value in points])
        return time + max(at_present, 0) / -slope if slope < 0 and at_present + slope * HORIZON <= 0 else None
