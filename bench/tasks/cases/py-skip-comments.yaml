kind: feature
heldOut: true
prompt: >-
  read_hosts in hosts.py should skip blank lines and lines that start with #.
files:
  hosts.py: |
    def read_hosts(text):
        hosts = []
        for line in text.splitlines():
            hosts.append(line.strip())
        return hosts
setup: |
  from hosts import read_hosts
check: |
  same(read_hosts('a\n\n# no\nb'), ['a', 'b'])
hidden: |
  same(read_hosts(' a \n   \n#x'), ['a'])
  same(read_hosts(''), [])
solution:
  - path: hosts.py
    old: "        hosts.append"
    new: "        if line.strip() and not line.startswith(\"#\"):\n            hosts.append"
