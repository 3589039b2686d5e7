import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import tls from 'node:tls';
import { loopbackNames } from './hosts.ts';
import { type PreloadSettings, preloadScript } from './preload.ts';

export interface ProxyOffer extends PreloadSettings {
  /** Whether connections to this machine go through the proxy too. */
  loopback: boolean;
  /** The certificate to trust, as PEM, if any host is answered by us. */
  certificate?: string;
}

/** Each replaces its readers' roots: OpenSSL, Python's ssl, httpx and Go; requests; curl; git; the AWS SDKs. */
const bundleVariables = [
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'AWS_CA_BUNDLE',
];

/** Debian; Fedora; openSUSE; Alpine and macOS. */
const systemBundles = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** `env`, with the variables that lead programs to the proxy. The files that they name are written in `dir`. */
export function withProxy(
  env: Readonly<Record<string, string>>,
  dir: string,
  { loopback, certificate, ...preload }: ProxyOffer,
): Record<string, string> {
  const write = (name: string, content: string): string => {
    // The preload may hold the proxy's password.
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const url = `http://${preload.login ? `${preload.login}@` : ''}127.0.0.1:${preload.port}`;
  const direct = loopback ? '' : loopbackNames.join(',');
  const script = write('proxy.cjs', preloadScript(preload));
  const routed = {
    ...env,
    // curl reads only the lower-case `http_proxy`, and some programs only the upper case.
    ...{
      HTTP_PROXY: url,
      http_proxy: url,
      HTTPS_PROXY: url,
      https_proxy: url,
      NO_PROXY: direct,
      no_proxy: direct,
    },
    NODE_OPTIONS: `--require ${JSON.stringify(script)} ${env.NODE_OPTIONS ?? ''}`.trim(),
  };
  if (!certificate) return routed;
  const roots = contentOf([env.SSL_CERT_FILE, ...systemBundles]) ?? tls.rootCertificates.join('\n');
  const bundle = write('ca-bundle.pem', `${certificate}${roots}\n`);
  return {
    ...routed,
    ...Object.fromEntries(bundleVariables.map((name) => [name, bundle])),
    // Node adds these to its own roots.
    NODE_EXTRA_CA_CERTS: write('ca.pem', certificate + (contentOf([env.NODE_EXTRA_CA_CERTS]) ?? '')),
  };
}

function contentOf(candidates: readonly (string | undefined)[]): string | undefined {
  const file = candidates.find((path) => path && existsSync(path));
  return file && readFileSync(file, 'utf8');
}
