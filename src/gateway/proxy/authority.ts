import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';

/** A certificate authority for one run. Its key is never written down, and cannot be exported. */
export interface Authority {
  /** PEM */
  certificate: string;
  /** What a TLS server needs to answer as this host. */
  contextFor(host: string): Promise<SecureContext>;
}

// An RSA key takes a hundred times as long to make.
const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
// An agent may run on the spec's fake clock. The key is lost when the run ends, so long validity is safe.
const validity = { notBefore: new Date('1971-01-01'), notAfter: new Date('2199-01-01') };

export async function createAuthority(): Promise<Authority> {
  // @peculiar/x509 needs this polyfill to be there as it loads.
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const { digitalSignature, keyCertSign } = x509.KeyUsageFlags;
  const keys = await webcrypto.subtle.generateKey(algorithm, false, ['sign', 'verify']);
  const hostKeys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const key = KeyObject.from(hostKeys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  const name = 'CN=Seatrial (one run only)';
  // Python 3.13 verifies strictly, and refuses a chain without key usages and key identifiers.
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...validity,
    name,
    keys,
    signingAlgorithm: algorithm,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue(host: string): Promise<SecureContext> {
    const leaf = await x509.X509CertificateGenerator.create({
      ...validity,
      subject: 'CN=Seatrial gateway',
      issuer: name,
      publicKey: hostKeys.publicKey,
      signingKey: keys.privateKey,
      signingAlgorithm: algorithm,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
        new x509.KeyUsagesExtension(digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    return createSecureContext({ key, cert: leaf.toString('pem') });
  }

  const contexts = new Map<string, Promise<SecureContext>>();
  return {
    certificate: `${root.toString('pem')}\n`,
    contextFor(host) {
      const context = contexts.get(host) ?? issue(host);
      contexts.set(host, context);
      return context;
    },
  };
}
