import { mirrored } from '../../../src/ui/repl/layout.ts';

test('a remote client gets no key or token from what is queued, running or asked', () => {
  const link = `http://127.0.0.1:4000/${'a1'.repeat(16)}/`;
  const shown = mirrored({
    paint: (_, text) => text,
    mode: 'tell',
    prompt: {},
    statusLine: { model: 'm', used: 0, pending: new Set(), tasks: [] },
    queue: [{ text: '/model openai gpt-5 --api-key dummy-queued' }],
    activity: { id: 1, reply: () => [{ text: link }], rows: () => ['bash run --token dummy-running'] },
    aside: { rows: () => [link], content: () => ({ question: `What is ${link}?`, answer: [], done: true }) },
    questions: { current: { id: 1, text: `Open ${link}?`, plan: link } },
  });
  expect(JSON.stringify(shown)).not.toMatch(/dummy|a1a1/);
  expect(shown.parts.rows).toContain('  queued: /model openai gpt-5 --api-key [shown in the terminal]');
});
