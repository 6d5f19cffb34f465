import EngineStatus from './status.ts';

export default class Engine extends EngineStatus {
  static override summary = 'Show or stop the resident engine that keeps a local model loaded';
}
