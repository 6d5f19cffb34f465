kind: fix
prompt: >-
  Calls to add_tag in tags.py share one list because of its default argument. Fix that.
files:
  tags.py: |
    def add_tag(tag, tags=[]):
        tags.append(tag.strip().lower())
        return tags
setup: |
  from tags import add_tag
check: |
  add_tag('a')
  same(add_tag('b'), ['b'])
hidden: |
  same(add_tag(' X ', ['y']), ['y', 'x'])
solution:
  - path: tags.py
    old: "tags=[]):\n"
    new: "tags=None):\n    if tags is None:\n        tags = []\n"
