"""The keys of a model's `origin` under which learners say how they made it. None has any effect on predictions."""

AIM = "aim"  # of a list's search: "accuracy" or "ranking"
CHOICE = "choice"  # why `auto` chose this shape
DECISION = "decision"  # the need that set the cut-off, and what that gave on unseen rows
