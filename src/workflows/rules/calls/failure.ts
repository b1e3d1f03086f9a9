/** The failure type of a tool's activity whose call ended in an error. Its one detail is the call's outcome. */
export const TOOL_FAILED = 'ToolFailed';
