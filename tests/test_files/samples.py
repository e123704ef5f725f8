"""One small table, and its numbers."""

X = [[1.5, -2], [1200.25, 3], [0.125, 4], [7, 5.5]]
LABELS = ["no", "no", "yes", "yes"]
CLEAN = "a,b,kind\n1.5,-2,no\n1200.25,3,no\n0.125,4,yes\n7,5.5,yes\n"
BODY = CLEAN.partition("\n")[2]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
