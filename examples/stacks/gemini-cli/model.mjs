// A scripted model, not a real one: it takes these steps in order, whatever their results.
const note = { name: 'greeting.txt', entityType: 'file', observations: ['Fixed a typo.'] };
const steps = [
  { name: 'read_file', arguments: { file_path: 'greeting.txt' } },
  { name: 'write_file', arguments: { file_path: 'greeting.txt', content: 'Hello, world\n' } },
  { name: 'mcp_memory_create_entities', arguments: { entities: [note] } },
];

export default ({ messages }) => {
  const step = steps[messages.filter(({ role }) => role === 'tool').length];
  return step ? { toolCalls: [step] } : { text: 'Fixed and noted.' };
};
