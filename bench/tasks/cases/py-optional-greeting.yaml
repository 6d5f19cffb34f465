kind: feature
heldOut: true
prompt: >-
  greet in greeter.py needs a second parameter, greeting, which defaults to "Hello".
files:
  greeter.py: |
    def greet(name):
        return f"Hello, {name}!"


    def farewell(name):
        return f"Goodbye, {name}."
setup: |
  from greeter import *
check: |
  same(greet('Bo', 'Hi'), 'Hi, Bo!')
hidden: |
  same(greet('Bo'), 'Hello, Bo!')
  same(greet('Al', greeting='Yo'), 'Yo, Al!')
  same(farewell('Al'), 'Goodbye, Al.')
solution:
  - path: greeter.py
    old: "greet(name):\n    return f\"Hello,"
    new: "greet(name, greeting=\"Hello\"):\n    return f\"{greeting},"
