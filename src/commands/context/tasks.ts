import { PlankCommand } from '../../cli/command.ts';
import { countDone, runningTurn } from '../../engine/jobs.ts';
import { readTip } from '../../engine/project.ts';
import { typed } from '../../ui/terms.ts';
import { safeLine, table } from '../../ui/text.ts';

export default class Tasks extends PlankCommand<typeof Tasks> {
  static override summary = "Show the model's task list";
  static override traits = { runsBeside: true };

  async run(): Promise<void> {
    const place = await this.findPlace();
    const running = place && (await runningTurn(place));
    const stored = place ? (running ?? (await readTip(place))).state.tasks : [];
    const tasks = stored.map((task, at) => ({ id: at + 1, ...task }));
    const done = countDone(tasks);
    this.report({ tasks }, () => [
      table(tasks.map((task) => [`${task.id}.`, `[${task.done ? 'x' : ' '}] ${safeLine(task.text)}`])),
      tasks.length === 0
        ? 'There are no tasks. The model keeps a list for larger work.'
        : `${done} of ${tasks.length} done.${done < tasks.length && !running ? ` Next: ${typed('continue')}` : ''}`,
    ]);
  }
}
