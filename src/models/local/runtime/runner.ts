import { setTimeout as sleep } from 'node:timers/promises';
import { slots } from '../../../config/queue.ts';
import { describeError, PlankError } from '../../../errors.ts';
import type { Reply } from '../../types.ts';
import { type Owner, persist, reuse, withStateAside } from '../cache/saved-states.ts';
import { layOut, type Prompt, promptOf } from '../chat/prompt.ts';
import type { Emit, Engine, EngineInfo, EngineRequest, EngineSpec, Power, Tuning } from '../engine.ts';
import { generate } from './generate.ts';
import { type Loaded, load } from './load.ts';
import { rate, tokensToRate } from './rate.ts';

interface QueuedRequest {
  request: EngineRequest;
  tuning: Tuning;
  emit: Emit;
  signal: AbortSignal;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

const NAP_MS = 100;
const LABEL_LENGTH = 60;

/** Runs requests on a model in this process, one at a time and in order, but for side questions. */
export class Runner implements Engine {
  readonly info: EngineInfo;
  /** What `plank power` last asked for. */
  power: Power | undefined;
  readonly #loaded: Loaded;
  readonly #waiting: QueuedRequest[] = [];
  readonly #closing = new AbortController();
  /** Describes the state that is in memory. */
  #owner: Owner;
  #running: QueuedRequest | undefined;
  readonly #inTurn = slots(1);
  #closed: Promise<void> | undefined;

  static async start(spec: EngineSpec): Promise<Runner> {
    return new Runner(spec.name, await load(spec));
  }

  private constructor(name: string, loaded: Loaded) {
    this.#loaded = loaded;
    this.info = loaded.info;
    this.#owner = { key: loaded.stateKey, model: name, label: '' };
  }

  get status(): { jobs: number; tokens: number; power: number } {
    const jobs = this.#waiting.length + (this.#running ? 1 : 0);
    return { jobs, tokens: this.#loaded.state.length, power: this.#percent(this.#running?.tuning.power) };
  }

  run(request: EngineRequest, tuning: Tuning, emit: Emit, given: AbortSignal): Promise<Reply> {
    const signal = AbortSignal.any([given, this.#closing.signal]);
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.onabort = () => reject(signal.reason);
      const forward: Emit = (event) => signal.aborted || emit(event);
      this.#waiting.push({ request, tuning, signal, resolve, reject, emit: forward });
      void this.#inTurn(() => this.#runNext());
    });
  }

  /** Saves the state to disk, after the requests that are waiting. */
  save(): Promise<void> {
    return this.#inTurn(() => persist(this.#loaded.state, this.#owner));
  }

  close(): Promise<void> {
    this.#closing.abort(new PlankError('failed', 'The local engine was stopped.'));
    this.#closed ??= this.save().then(() => this.#loaded.unload());
    return this.#closed;
  }

  #takeAside(): QueuedRequest | undefined {
    const index = this.#waiting.findIndex(({ request }) => request.aside);
    return index < 0 ? undefined : this.#waiting.splice(index, 1)[0];
  }

  async #runNext(): Promise<void> {
    this.#running = this.#takeAside() ?? this.#waiting.shift();
    if (this.#running) await this.#serve(this.#running, false);
    this.#running = undefined;
  }

  /** Settles the queued, whatever happens. A `nested` request runs while the state of another is put aside. */
  async #serve(queued: QueuedRequest, nested: boolean): Promise<void> {
    const { request, tuning, signal } = queued;
    const { state, dialect, model } = this.#loaded;
    let prompt: Prompt | undefined;
    try {
      signal.throwIfAborted();
      prompt = promptOf(request, dialect, model, this.info.window);
      if (!nested) state.forkPoints = prompt.forkPoints;
      const rating = request.plain?.rateFrom === undefined ? undefined : tokensToRate(model, prompt, request.plain);
      // The token before the first that is chosen or rated is always read, since that needs its result.
      const known = prompt.tokens.slice(0, -1 - (rating?.length ?? 0));
      await reuse(state, known, { ...this.#owner, maxBytes: nested ? 0 : tuning.cacheBytes });
      if (!nested) this.#owner = { ...this.#owner, label: labelOf(request), maxBytes: tuning.cacheBytes };
      const run = { ...queued, ...this.#pacing(queued, nested) };
      const reply = await (rating ? rate(this.#loaded, prompt, rating, run) : generate(this.#loaded, prompt, run));
      // A text that was rated is then continued from many places, in any order.
      if (rating && state.cuts && !nested) await persist(state, this.#owner);
      if (!state.cuts && !request.plain) {
        const next = layOut({ ...request, messages: [...request.messages, reply.message] }, dialect, model);
        await this.#keepOnly(next.tokens);
      }
      queued.resolve(reply);
    } catch (error) {
      const isExpected = error instanceof PlankError || error === signal.reason;
      const failure = new PlankError('failed', `The local model failed: ${describeError(error)}.`, { cause: error });
      queued.reject(isExpected ? error : failure);
      if (!isExpected) await state.clear();
      else if (prompt && !state.cuts) await this.#keepOnly(prompt.tokens.slice(0, Math.max(0, ...prompt.anchors)));
    } finally {
      signal.onabort = null;
    }
  }

  /** A hybrid model's state is of use only if later prompts start with all of it: it keeps that part, as a checkpoint. */
  async #keepOnly(tokens: readonly number[]): Promise<void> {
    const { state } = this.#loaded;
    await state.cut(state.reusable(tokens));
    await state.checkpoint();
  }

  /** Between computations, a request rests for as long as its share of the power asks, and lets side questions through. */
  #pacing({ tuning, signal }: QueuedRequest, nested: boolean): { pause(): Promise<void>; clock(): number } {
    let [busySince, lent] = [performance.now(), 0];
    this.#loaded.watchLoad();
    const pause = async (): Promise<void> => {
      const busyUntil = performance.now();
      const restLeft = (): number =>
        (busyUntil - busySince) * (100 / this.#percent(tuning.power) - 1) - (performance.now() - busyUntil);
      while (restLeft() > 0 && !signal.aborted) await sleep(Math.min(NAP_MS, Math.ceil(restLeft())));
      signal.throwIfAborted();
      this.#loaded.fitThreads();
      const rested = performance.now();
      const aside = nested ? undefined : this.#takeAside();
      if (aside) await withStateAside(this.#loaded.state, () => this.#serve(aside, true)).catch(rejecting(aside));
      busySince = performance.now();
      lent += busySince - rested;
    };
    return { pause, clock: () => performance.now() - lent };
  }

  #percent(asked: Power | undefined): number {
    return (this.power && this.power.since >= (asked?.since ?? 0) ? this.power : asked)?.percent ?? 100;
  }
}

function rejecting(queued: QueuedRequest): (error: unknown) => never {
  return (error) => {
    queued.reject(error);
    throw error;
  };
}

function labelOf({ messages, plain }: EngineRequest): string {
  const prompt = messages.findLast((message) => message.role === 'user' && message.kind === 'prompt');
  return (plain?.text ?? prompt?.content ?? '').slice(0, LABEL_LENGTH).replace(/\s+/g, ' ').trim();
}
