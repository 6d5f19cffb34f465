import KvCachePin from './pin.ts';

export default class KvCacheUnpin extends KvCachePin {
  static override summary = 'Let a pinned state be removed again when the cache is full';
  protected override pinned = false;
}
