kind: find
prompt: >-
  Fresh sessions are reported as expired, and old ones never are.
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
  from app.sessions import is_expired
check: |
  same(is_expired(1), False)
hidden: |
  same([is_expired(29), is_expired(31), is_expired(500)], [False, True, True])
solution:
  - path: app/sessions.py
    old: " < "
    new: " > "
