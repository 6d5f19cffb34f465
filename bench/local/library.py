from datetime import date, timedelta

LOAN_DAYS = 14
MAX_LOANS = 5
FINE_A_DAY = 25


class LoanError(Exception):
    pass


class Book:
    def __init__(self, isbn, title):
        self.isbn = isbn
        self.title = title
        self.due = None
        self.queue = []

    def is_out(self):
        return self.due is not None

    def days_late(self, today):
        if not self.is_out():
            return 0
        return max(0, (today - self.due).days)


class Member:
    def __init__(self, name):
        self.name = name
        self.books = []
        self.owed = 0

    def may_borrow(self):
        if self.owed > 0:
            return False
        return len(self.books) < MAX_LOANS

    def pay(self, cents):
        paid = min(cents, self.owed)
        self.owed -= paid
        return cents - paid


class Library:
    def __init__(self, clock=date.today):
        self.clock = clock
        self.shelf = {}

    def add(self, book):
        self.shelf[book.isbn] = book

    def find(self, isbn):
        if isbn not in self.shelf:
            raise LoanError("no such book")
        return self.shelf[isbn]

    def search(self, word):
        found = []
        for book in self.shelf.values():
            if word in book.title.lower():
                found.append(book)
        return found

    def lend(self, isbn, member):
        book = self.find(isbn)
        if book.is_out():
            raise LoanError("already lent")
        if not member.may_borrow():
            raise LoanError("not allowed")
        book.due = self.clock() + timedelta(LOAN_DAYS)
        member.books.append(book)

    def take_back(self, isbn, member):
        book = self.find(isbn)
        late = book.days_late(self.clock())
        member.owed += late * FINE_A_DAY
        member.books.remove(book)
        book.due = None
        if book.queue:
            self.lend(isbn, book.queue.pop(0))

    def reserve(self, isbn, member):
        queue = self.find(isbn).queue
        if member not in queue:
            queue.append(member)
        return queue.index(member) + 1

    def renew(self, isbn):
        book = self.find(isbn)
        if book.queue:
            raise LoanError("someone is waiting")
        book.due += timedelta(LOAN_DAYS)

    def overdue(self):
        today = self.clock()
        for book in self.shelf.values():
            # A book is not late on the day that it is due.
            if book.days_late(today) > 0:
                yield book
