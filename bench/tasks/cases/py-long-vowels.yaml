kind: fix
prompt: >-
  count_vowels in textkit.py misses capital letters.
files:
  textkit.py: |
    import re

    VOWELS = "aeiou"


    def words(text):
        """The words of a text, in lower case."""
        return re.findall(r"[a-z']+", text.lower())


    def word_count(text):
        """How many words a text has."""
        return len(words(text))


    def count_vowels(text):
        """How many vowels a text has."""
        return sum(1 for letter in text if letter in VOWELS)


    def longest_word(text):
        """The first of the longest words."""
        return max(words(text), key=len, default="")


    def initials(name):
        """The first letter of each part of a name."""
        return "".join(part[0].upper() for part in name.split())


    def truncate(text, width):
        """The text, cut to a width with three dots."""
        if len(text) <= width:
            return text
        return text[: width - 3] + "..."


    def frequencies(text):
        """How often each word occurs."""
        counts = {}
        for word in words(text):
            counts[word] = counts.get(word, 0) + 1
        return counts


    def indent(text, spaces=4):
        """Each line, moved to the right."""
        return "\n".join(" " * spaces + line for line in text.splitlines())


    def sentences(text):
        """The sentences of a text."""
        return [part.strip() for part in re.split(r"[.!?]", text) if part.strip()]
setup: |
  from textkit import *
check: |
  same(count_vowels('Apple'), 2)
hidden: |
  same([count_vowels('AEIOU xyz'), word_count('a b'), initials('al bo'), truncate('abcdefgh', 6)], [5, 2, 'AB', 'abc...'])
  same(sentences('A. B!'), ['A', 'B'])
solution:
  - path: textkit.py
    old: "letter in text if"
    new: "letter in text.lower() if"
