kind: fix
prompt: >-
  slug("a b c") gives "a-b c". Every space should become a dash. The code is in lib/slug.cjs.
files:
  lib/slug.cjs: |
    function slug(title) {
      return title.trim().toLowerCase().replace(' ', '-');
    }

    function unslug(text) {
      return text.split('-').join(' ');
    }

    module.exports = { slug, unslug };
setup: |
  import lib from './lib/slug.cjs';
check: |
  assert.equal(lib.slug('a b c'), 'a-b-c');
hidden: |
  assert.equal(lib.slug(' One Two Three Four '), 'one-two-three-four');
  assert.equal(lib.unslug('a-b'), 'a b');
solution:
  - path: lib/slug.cjs
    old: "replace("
    new: "replaceAll("
