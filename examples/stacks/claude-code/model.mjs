// A scripted model, not a real one: it takes these steps in order, whatever their results.
const note = { name: 'greeting.txt', entityType: 'file', observations: ['Fixed a typo.'] };
const steps = [
  { name: 'Read', arguments: { file_path: 'greeting.txt' } },
  { name: 'Edit', arguments: { file_path: 'greeting.txt', old_string: 'Helo', new_string: 'Hello' } },
  { name: 'mcp__memory__create_entities', arguments: { entities: [note] } },
];

export default ({ messages }) => {
  const step = steps[messages.filter(({ role }) => role === 'tool').length];
  return step ? { toolCalls: [step] } : { text: 'Fixed and noted.' };
};
