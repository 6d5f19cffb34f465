import { Listr, ListrLogger, ProcessOutput } from 'listr2';
import { slots } from '../config/queue.ts';

/** A list of work in progress on a terminal's standard error. It leaves nothing behind. Texts must be safe already. */
export interface TaskList {
  /** Shows how a task is doing, and with `ok`, how it has ended. */
  update(index: number, text: string, ok?: boolean): void;
  /** Takes the list off the screen while `work` writes there or asks something. */
  aside<T>(work: () => T | Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export function showTasks(titles: readonly string[]): TaskList {
  const rows = titles.map((title) => ({
    title,
    text: '',
    ok: undefined as boolean | undefined,
    redraw: (): void => {},
  }));
  let isShown = false;
  let isClosed = false;
  let drawing: Promise<unknown> = Promise.resolve();
  const inOrder = slots(1);

  function show(): void {
    isShown = true;
    const tasks = rows.map((row) => ({
      title: row.title,
      task: (_: unknown, task: { title: string }) =>
        new Promise<void>((resolve, reject) => {
          row.redraw = () => {
            task.title = row.text ? `${row.title}: ${row.text}` : row.title;
            if (row.ok === false) reject(new Error(task.title));
            else if (row.ok || !isShown) resolve();
          };
          row.redraw();
        }),
    }));
    const logger = new ListrLogger({
      useIcons: true,
      processOutput: new ProcessOutput(process.stderr, process.stdout),
    });
    const options = { concurrent: true, exitOnError: false, registerSignalListeners: false, forceTTY: true };
    drawing = new Listr(tasks, {
      ...options,
      rendererOptions: { logger, clearOutput: true, formatOutput: 'truncate' },
    }).run();
  }

  function aside<T>(work: () => T | Promise<T>): Promise<T> {
    return inOrder(async () => {
      isShown = false;
      for (const row of rows) row.redraw();
      await drawing;
      try {
        return await work();
      } finally {
        if (!isClosed) show();
      }
    });
  }

  show();
  return {
    update(index, text, ok) {
      const row = rows[index];
      if (row) Object.assign(row, { text, ok }).redraw();
    },
    aside,
    close() {
      isClosed = true;
      return aside(() => {});
    },
  };
}
