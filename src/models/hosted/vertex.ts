import { AnthropicVertex, type ClientOptions } from '@anthropic-ai/vertex-sdk/client';
import { environment } from '../../config/environment.ts';
import { PlankError } from '../../errors.ts';
import type { CloudOptions, Endpoint } from './endpoint.ts';

/** A client for Claude on Google Vertex. With no access token, the SDK uses Google's application default credentials. */
export function vertexClient({ url, key, region }: Endpoint, common: CloudOptions): AnthropicVertex {
  const { ANTHROPIC_VERTEX_PROJECT_ID: own, GOOGLE_CLOUD_PROJECT: general } = environment();
  const projectId = (own || general)?.trim();
  if (!projectId) {
    throw new PlankError('usage', 'The vertex provider needs the id of your Google Cloud project.', {
      next: 'Set ANTHROPIC_VERTEX_PROJECT_ID.',
    });
  }
  // The SDK takes an `accessToken`, but ignores it and searches for other credentials.
  const withToken = { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${key}` }) };
  const authClient = key ? (withToken as ClientOptions['authClient']) : undefined;
  return new AnthropicVertex({ ...common, baseURL: url, region, projectId, authClient });
}
