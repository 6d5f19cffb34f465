import { projectToReview } from '../support/review.ts';
import { describeInTerminal, openTerminal } from '../support/tmux.ts';

describeInTerminal('the picker', () => {
  test('changes nothing on Escape or a signal, and moves on Enter, at 40 columns', async () => {
    const { project, tell } = await projectToReview({});
    await tell('漢字'.repeat(20), { a: 'one\n' });
    const terminal = await openTerminal(project, { width: 40 });
    const pick = async (finish) => {
      terminal.send('clear; plank tree');
      expect((await terminal.sees('Enter chooses')).split('\n')).toHaveLength(3);
      terminal.press('Up');
      await terminal.sees(/^> .*root/);
      finish();
      return { ...(await terminal.ending()), pending: (await project.json('status')).changes.length };
    };

    expect(await pick(() => terminal.press('Escape'))).toEqual({ code: 0, restored: true, pending: 1 });
    expect(await pick(() => process.kill(terminal.runningPid()))).toEqual({ code: 143, restored: true, pending: 1 });
    expect(await pick(() => terminal.press('Enter'))).toEqual({ code: 0, restored: true, pending: 0 });
  });
});
