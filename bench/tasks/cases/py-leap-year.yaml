kind: fix
heldOut: true
prompt: >-
  is_leap in dates.py says that 1900 is a leap year. Centuries are leap years only when divisible by 400.
files:
  dates.py: |
    def is_leap(year):
        return year % 4 == 0


    def days_in_year(year):
        return 366 if is_leap(year) else 365
setup: |
  from dates import *
check: |
  same(is_leap(1900), False)
hidden: |
  same([is_leap(y) for y in (2000, 2024, 2023, 2100)], [True, True, False, False])
  same(days_in_year(2000), 366)
solution:
  - path: dates.py
    old: "== 0"
    new: "== 0 and (year % 100 != 0 or year % 400 == 0)"
