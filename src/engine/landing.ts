// Landing several plans together.
export type { Left } from './actions/land/entries.ts';
export { givingBack, type Landed, type Landing, landPlans, readyPlans } from './actions/land/queue.ts';
export { unapplyTogether } from './plans/apply/together.ts';
