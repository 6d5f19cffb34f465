kind: feature
prompt: >-
  Create temperature.py with to_fahrenheit(celsius) and to_celsius(fahrenheit).
files:
  lengths.py: |
    def to_miles(km):
        return km / 1.609344
setup: |
  from temperature import *
check: |
  same(round(to_fahrenheit(100), 6), 212)
hidden: |
  same(round(to_celsius(50), 6), 10)
  same(round(to_fahrenheit(-40), 6), -40)
solution:
  - path: temperature.py
    new: "def to_fahrenheit(celsius):\n    return celsius * 9 / 5 + 32\n\n\ndef to_celsius(fahrenheit):\n    return (fahrenheit - 32) * 5 / 9\n"
