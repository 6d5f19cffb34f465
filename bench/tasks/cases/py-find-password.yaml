kind: find
heldOut: true
prompt: >-
  Passwords must now be at least 10 characters long.
files:
  app/__init__.py: ""
  app/validation.py: |
    def valid_username(name):
        return name.isalnum() and len(name) >= 3


    def valid_password(password):
        return len(password) >= 6
  app/signup.py: |
    from app.validation import valid_password, valid_username


    def can_sign_up(name, password):
        return valid_username(name) and valid_password(password)
  app/sessions.py: |
    LIFETIME_MINUTES = 30


    def is_expired(age_minutes):
        return age_minutes < LIFETIME_MINUTES
  app/mail.py: |
    def domain_of(address):
        return address.split("@")[1]
setup: |
  from app.signup import can_sign_up
check: |
  same(can_sign_up('ada', 'x' * 9), False)
hidden: |
  same([can_sign_up('ada', 'x' * 10), can_sign_up('a', 'x' * 10)], [True, False])
solution:
  - path: app/validation.py
    old: ">= 6"
    new: ">= 10"
