kind: find
heldOut: true
prompt: >-
  Searching for books should ignore letter case.
files:
  src/catalogue.js: |
    export function searchBooks(books, query) {
      return books.filter((book) => book.title.includes(query));
    }
  src/loans.js: |
    export function isOverdue(loan, today) {
      return today > loan.due;
    }

    export function booksOnLoan(loans) {
      return loans.map((loan) => loan.book);
    }
  src/members.js: |
    export function fullName(member) {
      return `${member.first} ${member.last}`;
    }
setup: |
  import { searchBooks } from './src/catalogue.js';
  const books = [{ title: 'Dune' }, { title: 'Emma' }];
check: |
  assert.deepEqual(searchBooks(books, 'dune'), [books[0]]);
hidden: |
  assert.deepEqual(searchBooks(books, 'EMM'), [books[1]]);
  assert.deepEqual(searchBooks(books, 'x'), []);
solution:
  - path: src/catalogue.js
    old: "title.includes(query)"
    new: "title.toLowerCase().includes(query.toLowerCase())"
