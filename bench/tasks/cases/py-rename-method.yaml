kind: rename
prompt: >-
  Rename the method Queue.put to enqueue in jobs/queue.py, and update jobs/worker.py.
files:
  jobs/__init__.py: ""
  jobs/queue.py: |
    class Queue:
        def __init__(self):
            self.items = []

        def put(self, item):
            self.items.append(item)

        def take(self):
            return self.items.pop(0)
  jobs/worker.py: |
    from jobs.queue import Queue


    def schedule(names):
        queue = Queue()
        for name in names:
            queue.put(name)
        return queue
setup: |
  from jobs.queue import Queue
  from jobs.worker import schedule
check: |
  same(hasattr(Queue, 'enqueue'), True)
hidden: |
  same(hasattr(Queue, 'put'), False)
  same(schedule(['a', 'b']).take(), 'a')
solution:
  - path: jobs/queue.py
    old: "put"
    new: "enqueue"
  - path: jobs/worker.py
    old: "put"
    new: "enqueue"
