kind: feature
prompt: >-
  In bank/account.py, make withdraw raise ValueError when the amount is more than the balance.
files:
  bank/__init__.py: ""
  bank/account.py: |
    class Account:
        def __init__(self, owner, balance=0):
            self.owner = owner
            self.balance = balance

        def deposit(self, amount):
            self.balance += amount

        def withdraw(self, amount):
            self.balance -= amount
setup: |
  from bank.account import Account
check: |
  raises(ValueError, lambda: Account('a', 5).withdraw(6))
hidden: |
  account = Account('a', 5)
  account.deposit(5)
  account.withdraw(10)
  same(account.balance, 0)
solution:
  - path: bank/account.py
    old: "        self.balance -="
    new: "        if amount > self.balance:\n            raise ValueError(\"insufficient funds\")\n        self.balance -="
