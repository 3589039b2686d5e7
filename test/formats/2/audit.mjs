export default () => { throw new Error('the audit log is down'); };
