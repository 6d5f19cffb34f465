// The state of MCP servers, and what Plank's own server does for another agent.

export { mcpLogin, mcpLogout, mcpStatus, type ServerStatus } from './actions/mcp-servers.ts';
export { type Input, type ToolResult, toolSpec } from './agent/tools/tool.ts';

export { moveHead } from './plans/history/move.ts';
export { branchOff } from './plans/history/travel.ts';
export { callServedTool, patchForAgent, WORKSPACE_TOOLS } from './run/agent-calls.ts';
export { McpSession, type McpSessionOptions, type ServedTool } from './run/agent-session.ts';
