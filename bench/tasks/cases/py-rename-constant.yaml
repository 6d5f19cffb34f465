kind: rename
heldOut: true
prompt: >-
  The constant MAX should be called MAX_RETRIES, in settings.py and wherever it is used.
files:
  settings.py: |
    MAX = 3
    TIMEOUT = 30
  client.py: |
    from settings import MAX


    def should_retry(attempt):
        return attempt < MAX
setup: |
  import settings
  from client import should_retry
check: |
  same(settings.MAX_RETRIES, 3)
hidden: |
  same(hasattr(settings, 'MAX'), False)
  same([should_retry(2), should_retry(3), settings.TIMEOUT], [True, False, 30])
solution:
  - path: settings.py
    old: "MAX"
    new: "MAX_RETRIES"
  - path: client.py
    old: "MAX"
    new: "MAX_RETRIES"
