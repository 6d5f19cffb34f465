kind: find
prompt: >-
  Make the failing test in tests/test_parse.py pass.
files:
  kv/__init__.py: ""
  kv/parse.py: |
    def parse_line(line):
        key, value = line.split("=")
        return key, value
  kv/dump.py: |
    def dump_line(key, value):
        return f"{key}={value}"
  tests/test_parse.py: |
    from kv.parse import parse_line


    def test_strips_spaces():
        assert parse_line(" name = Ada ") == ("name", "Ada")
setup: |
  from kv.parse import parse_line
check: |
  same(parse_line(' name = Ada '), ('name', 'Ada'))
hidden: |
  same([parse_line('a=1'), parse_line('b =  2')], [('a', '1'), ('b', '2')])
solution:
  - path: kv/parse.py
    old: "return key, value"
    new: "return key.strip(), value.strip()"
