// What is loaded for the model, and what it has used of its window.
export { USUAL_BUDGET } from './features/context/content.ts';
export { labelOf, tokensOf } from './features/context/items.ts';
export { loadContext, requireVisible } from './features/context/load.ts';
export { type ListedItem, listContext, removeContext, updateContext } from './features/context/manage.ts';
export * from './features/context/report.ts';
export { listTeamFiles, type TeamFile } from './features/context/team-files.ts';
