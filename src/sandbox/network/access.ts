// What a sandbox may reach: the hosts that an outside agent was granted, and those that the user allows.
import { coversHost, parseHost } from '../../config/hosts.ts';
import type { Confinement } from '../layout.ts';
import type { ShellOptions } from '../options.ts';
import { type Bridge, openBridge } from './bridge.ts';
import { type AroundAsking, type HostGate, nameOf } from './hosts.ts';
import type { ProxyRules } from './proxy.ts';

export interface Access extends Pick<ShellOptions, 'isPreview' | 'reached'> {
  gate: HostGate;
  whileAsking: AroundAsking;
}

/** Gives no bridge to a sandbox that has the host's network. */
export async function openAccess(
  { backend, reach, grant }: Confinement,
  { gate, whileAsking, isPreview, reached }: Access,
  refused: ProxyRules['refused'],
): Promise<Bridge | undefined> {
  if (backend.confiner === 'none' || reach.network) return undefined;
  const granted = grant?.hosts.flatMap((host) => parseHost(host) ?? []) ?? [];
  const rules: ProxyRules = {
    async admits(target) {
      const isAdmitted = grant ? rules.allows(target) : await gate.admits(target, whileAsking);
      if (isAdmitted && !granted.some((rule) => coversHost(rule, target))) reached?.(nameOf(target));
      return isAdmitted;
    },
    allows: (target) => granted.some((rule) => coversHost(rule, target)) || gate.allows(target),
    refused,
  };
  return openBridge({
    rules,
    allowed: [...granted, ...gate.rules()],
    takesConnections: isPreview === true,
    isExpected: grant !== undefined,
    sharesLoopback: backend.confiner === 'seatbelt',
  });
}
