import fc from 'fast-check';
import { Dialogue } from '../../../src/engine/features/guided/rewrite/dialogue.ts';
import { CALL_CLOSE, CALL_OPEN, jsonCalls } from '../../../src/models/local/chat/call-format.ts';
import { xmlCalls } from '../../../src/models/local/chat/calls-xml.ts';
import { ReplyReader } from '../../../src/models/local/chat/reader.ts';
import { fenced } from '../../../src/render/text.ts';

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 10, numRuns: 300 });

const PIECES = [
  ...[CALL_OPEN, CALL_CLOSE, '<think>', '</think>', '<tool', '</', '<function=write>', '</function>'],
  ...['<parameter=count>', '</parameter>', '{"name": "write", "arguments": ', '{', '}', '"', '\\', '$&'],
  ...['\n', '\n', '\r\n', ' ', '`', 'END', 'a', 'é', '😀', '\u2028', '1'],
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 14, size: 'max' }).map((pieces) => pieces.join(''));

const properties = { content: { type: 'string' }, count: { type: 'integer' }, more: { type: 'object' } };
const TOOLS = ['write', 'write_all'].map((name) => ({ name, description: '', parameters: { properties } }));
// The grammar ends a value at its closing tag, so none can hold one.
const value = text.filter((content) => !content.includes('\n</parameter>'));
const call = fc.record({
  name: fc.constantFrom('write', 'write_all'),
  arguments: fc
    .record({ content: value, count: fc.integer(), more: fc.record({ inner: text }) }, { requiredKeys: [] })
    .map((values) => JSON.stringify(values)),
});
const calls = fc.array(call, { minLength: 1, maxLength: 3 });

function isJson(json) {
  try {
    return Boolean(JSON.parse(json));
  } catch {
    return false;
  }
}

describe.each(Object.entries({ json: jsonCalls, xml: xmlCalls }))('calls written as %s', (_, format) => {
  const written = (all) =>
    all
      .map((one) => `${CALL_OPEN}\n${format.write(one)}\n${CALL_CLOSE}`)
      .join('\n')
      .slice(CALL_OPEN.length);

  test('are read back as they were, whatever their values hold', () => {
    check(calls, (all) => {
      expect(format.read(written(all), TOOLS)).toEqual(all);
    });
  });

  test('cut off anywhere, give no whole call that was not written', () => {
    check(calls, fc.nat(), (all, at) => {
      const whole = written(all);
      const read = format.read(whole.slice(0, at % whole.length), TOOLS).filter((one) => isJson(one.arguments));
      expect(read).toEqual(all.slice(0, read.length));
    });
  });

  test('are read from any text without an error', () => {
    check(text, text, (before, inside) => {
      const odd = `\n<function=write>\n<parameter=count>\n${inside}\n</parameter>\n</function>${before}`;
      for (const one of [...format.read(before, TOOLS), ...format.read(odd, TOOLS)]) {
        expect(one).toEqual({ name: expect.any(String), arguments: expect.any(String) });
      }
    });
  });
});

test('a reply is sorted the same way wherever its tokens end, and what is shown is what is kept', () => {
  const rules = fc.record({
    thought: fc.constant({ open: '<think>', close: '</think>' }),
    callsIn: fc.subarray(['text', 'reasoning']),
    stop: fc.subarray(['END', '\n`']),
  });
  const read = (start, given, pieces) => {
    const shown = { reasoning: '', text: '' };
    const reader = new ReplyReader(start, given, (event) => {
      shown[event.type] += event.text;
    });
    for (const piece of pieces) reader.push(piece);
    reader.end();
    expect(reader.written).toMatchObject(shown);
    return reader.written;
  };
  check(fc.constantFrom('start', 'reasoning', 'text'), rules, text, (start, given, reply) => {
    expect(read(start, given, [...reply])).toEqual(read(start, given, [reply]));
  });
});

test("a guided model's code is taken from its reply as it was written, whatever is said around it", async () => {
  const pieces = ['```', '````', '```js', '\n', '\n', ' ', 'a', 'é', '$&', '\u2028', '~~~'];
  const code = fc.array(fc.constantFrom(...pieces), { size: 'max', maxLength: 14 }).map((all) => `x${all.join('')}\n`);
  const prose = fc.constantFrom('', 'Here is `a.js`:\n', 'Use ``` for code.\n\n');
  const property = fc.asyncProperty(code, prose, prose, fc.boolean(), async (written, before, after, crlf) => {
    const [fence] = fenced(written).split('\n');
    const content = `${before}${fence}js\n${written}${fence}\n${after}`.replaceAll('\n', crlf ? '\r\n' : '\n');
    const reply = { message: { role: 'assistant', content, calls: [] }, usage: { input: 1, cached: 0, output: 1 } };
    const model = { id: 'small', window: 8192, maxOutput: 100, steers: false, respond: async () => reply };
    const dialogue = new Dialogue(model, '', () => {}, new AbortController().signal);
    expect((await dialogue.code({ text: 'Write it' }, { fence, tag: 'js', shown: '', maxOutput: 100 })).code).toBe(
      written,
    );
  });
  await fc.assert(property, { seed: 10, numRuns: 300 });
});
