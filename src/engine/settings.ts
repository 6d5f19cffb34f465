// Settings, a plan's configuration and trust.
export { initProject } from './actions/config/init.ts';
export { configureNewPlans, configurePlan, parseChange, remember, setSetting, wrongKey } from './actions/config/set.ts';
export { type Shown, showPlanConfig, showSettings } from './actions/config/show.ts';
export { type GuardedFile, grantTrust, guardedFiles, personalFiles, revokeTrust } from './actions/config/trust.ts';
