import { PlankCommand, requiredArg } from '../../../cli/command.ts';
import { findEntry, setPinned } from '../../../models/local/cache/entries.ts';

export default class KvCachePin extends PlankCommand<typeof KvCachePin> {
  static override summary = 'Keep a saved state even when the cache is full';
  static override args = { id: requiredArg('The start of its id') };
  protected pinned = true;

  async run(): Promise<void> {
    const { id } = findEntry(this.args.id);
    setPinned(id, this.pinned);
    this.report({ id, pinned: this.pinned }, () => `${this.pinned ? 'Pinned' : 'Unpinned'} ${id}.`);
  }
}
