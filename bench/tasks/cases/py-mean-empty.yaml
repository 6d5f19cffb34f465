kind: fix
prompt: >-
  mean() in stats.py crashes on an empty list. It should return 0 in that case.
files:
  stats.py: |
    def total(values):
        return sum(values)


    def mean(values):
        return total(values) / len(values)


    def spread(values):
        return max(values) - min(values)
setup: |
  from stats import *
check: |
  same(mean([]), 0)
hidden: |
  same(mean([1, 2]), 1.5)
  same(spread([1, 5]), 4)
  same(total([]), 0)
solution:
  - path: stats.py
    old: "    return total(values) /"
    new: "    if not values:\n        return 0\n    return total(values) /"
