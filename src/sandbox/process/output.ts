import { fstatSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { grouped } from '../../config/text.ts';
import type { Outcome, RunOptions } from '../options.ts';

const HELD_CHARACTERS = 1024 * 1024;
/** A listener may have to queue all that it gets, so it gets this much as it comes, and then only the end. */
const PASSED_ON_CHARACTERS = 8 * 1024 * 1024;
const LAST_CHARACTERS = 8 * 1024;

type Listeners = Pick<RunOptions, 'onOutput' | 'onBytes' | 'heldCharacters' | 'interactive'>;
type Name = 'stdout' | 'stderr';

/** Reads a command's output, passes it on, and holds a bounded part of it. */
export class Output {
  #held: Record<'output' | Name, HeldText>;
  #options: Listeners;
  #passedOn = 0;
  #overflow: HeldText | undefined;

  constructor(options: Listeners) {
    this.#options = options;
    this.#held = nothingHeld(options);
  }

  /** Resolves when the stream has closed. */
  async read(name: Name, stream: Readable): Promise<void> {
    const decoder = new StringDecoder();
    stream.on('data', (bytes: Buffer) => {
      if (name === 'stdout' && this.#options.onBytes) return this.#options.onBytes(bytes);
      const text = decoder.write(bytes);
      this.#held[name].add(text);
      this.#held.output.add(text);
      this.#passOn(text, name);
    });
    // When our own reader leaves, the command must find out as it would have by itself.
    const hangUp = (): void => void stream.destroy();
    const own = this.#options.interactive ? process[name] : undefined;
    if (own) stream.pipe(own.on('error', hangUp), { end: false });
    await new Promise((resolve) => stream.on('error', hangUp).on('close', resolve));
    own?.off('error', hangUp);
  }

  /** What has come since this was last asked. Whatever comes later is held, and no longer passed on. */
  take(): Pick<Outcome, 'output' | Name> {
    const { output, stdout, stderr } = this.#held;
    if (this.#overflow) this.#options.onOutput?.(String(this.#overflow), 'stdout');
    this.#options = { heldCharacters: this.#options.heldCharacters };
    this.#held = nothingHeld(this.#options);
    return { output: String(output), stdout: String(stdout), stderr: String(stderr) };
  }

  #passOn(text: string, name: Name): void {
    if (!this.#options.onOutput) return;
    this.#passedOn += text.length;
    if (this.#passedOn > PASSED_ON_CHARACTERS) this.#overflow ??= new HeldText(LAST_CHARACTERS);
    if (this.#overflow) this.#overflow.add(text);
    else this.#options.onOutput(text, name);
  }
}

/** Whether Plank's two outputs lead to one place, as after `2>&1`. */
export function sharesOutputs(): boolean {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return out.ino !== 0 && out.ino === err.ino && out.dev === err.dev;
}

function nothingHeld({ heldCharacters = HELD_CHARACTERS }: Listeners): Record<'output' | Name, HeldText> {
  const held = (): HeldText => new HeldText(heldCharacters / 2);
  return { output: held(), stdout: held(), stderr: held() };
}

/** The start and the end of a text of any length. */
export class HeldText {
  readonly #most: { start: number; end: number };
  #start = '';
  #end = '';
  #length = 0;

  constructor(start: number, end = start) {
    this.#most = { start, end };
  }

  add(text: string): void {
    this.#length += text.length;
    const room = this.#most.start - this.#start.length;
    this.#start += text.slice(0, room);
    this.#end += text.slice(room);
    if (this.#end.length > 2 * this.#most.end) this.#end = this.#end.slice(-this.#most.end);
  }

  toString(): string {
    const end = this.#end.slice(-this.#most.end);
    const missing = this.#length - this.#start.length - end.length;
    return this.#start + (missing > 0 ? `\n[${grouped(missing)} characters left out]\n` : '') + end;
  }
}
