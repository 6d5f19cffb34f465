import { addAbortListener } from 'node:events';
import type { Agent } from 'node:http';
import { HttpsProxyAgent } from 'https-proxy-agent';

type Connect = HttpsProxyAgent<string>['connect'];

/** A request's signal ends its wait for the proxy. It must not end the tunnel later, when another request may be using it. */
class Tunnels extends HttpsProxyAgent<string> {
  override async connect(...[request, options]: Parameters<Connect>): ReturnType<Connect> {
    const { whileConnecting } = options as { whileConnecting?: AbortSignal };
    const waiting = new AbortController();
    const listening = whileConnecting && addAbortListener(whileConnecting, () => waiting.abort());
    Object.assign(this.connectOpts, { signal: waiting.signal });
    return super.connect(request, options).finally(() => listening?.[Symbol.dispose]());
  }
}

const agents = new Map<string, Agent>();

/** The one agent for a proxy, which keeps its tunnels open from one request to the next. */
export function agentFor(proxy: string): Agent {
  const agent = agents.get(proxy) ?? new Tunnels(proxy, { keepAlive: true });
  agents.set(proxy, agent);
  return agent;
}
