//! TLS settings, read when a role first needs them, so that decoding needs no certificate.

use std::io;
use std::sync::{Arc, OnceLock};

use bot_packets::Side;
use bot_packets::schema::manifest;
use tokio::net::TcpStream;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{Resumption, WebPkiServerVerifier};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::{self, ClientConfig, DigitallySignedStruct, RootCertStore, ServerConfig, SignatureScheme};
use tokio_rustls::{TlsAcceptor, TlsConnector};

#[derive(Debug)]
pub(super) struct Tls {
    settings: manifest::Tls,
    client: OnceLock<Result<Arc<ClientConfig>, String>>,
    server: OnceLock<Result<Arc<ServerConfig>, String>>,
}

fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let found = found.map_err(|error| format!("cannot read {path}: {error}"))?;
    if found.is_empty() { Err(format!("{path} holds no PEM certificate")) } else { Ok(found) }
}

impl Tls {
    pub fn new(settings: manifest::Tls) -> Result<Tls, String> {
        Ok(Tls { settings, client: OnceLock::new(), server: OnceLock::new() })
    }

    /// Reads the files that this role needs.
    pub fn prepare(&self, role: Side) -> io::Result<()> {
        match role {
            Side::Client => self.connector().map(drop),
            Side::Server => self.acceptor().map(drop),
        }
    }

    fn connector(&self) -> io::Result<TlsConnector> {
        let build = || {
            let own = self.settings.ca.as_deref().map(certificates).transpose()?;
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(
                own.clone().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs),
            );
            let chains = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider()).build();
            let chains = chains.map_err(|_| "there is no certificate to trust; name one in `tls.ca`")?;
            let verifier = Arc::new(Verifier { own: own.unwrap_or_default(), chains });
            let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
            let mut config = config
                .map_err(|error| error.to_string())?
                .dangerous()
                .with_custom_certificate_verifier(verifier)
                .with_no_client_auth();
            // Players do not share sessions, so each bot must cost the server a whole handshake.
            config.resumption = Resumption::disabled();
            Ok(Arc::new(config))
        };
        self.client.get_or_init(build).clone().map(TlsConnector::from).map_err(io::Error::other)
    }

    fn acceptor(&self) -> io::Result<TlsAcceptor> {
        let build = || {
            let (Some(certificate), Some(key)) = (&self.settings.certificate, &self.settings.key) else {
                return Err("a server needs `tls.certificate` and `tls.key`".into());
            };
            // The parser's error can quote the file.
            let secret = PrivateKeyDer::from_pem_file(key).map_err(|_| format!("cannot read a PEM key from {key}"))?;
            let chain = certificates(certificate)?;
            let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
            let config = config.and_then(|it| it.with_no_client_auth().with_single_cert(chain, secret));
            config.map(Arc::new).map_err(|error| format!("cannot use {certificate} with {key}: {error}"))
        };
        self.server.get_or_init(build).clone().map(TlsAcceptor::from).map_err(io::Error::other)
    }

    pub async fn accept(&self, stream: TcpStream) -> io::Result<tokio_rustls::server::TlsStream<TcpStream>> {
        self.acceptor()?.accept(stream).await
    }

    pub async fn connect(&self, host: &str, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let name = self.settings.server_name.as_deref().unwrap_or(host);
        let name =
            ServerName::try_from(name.to_owned()).map_err(|error| io::Error::other(format!("`{name}`: {error}")))?;
        self.connector()?.connect(name, stream).await.map_err(|error| {
            let hint = match error.get_ref().and_then(|it| it.downcast_ref::<rustls::Error>()) {
                Some(rustls::Error::InvalidCertificate(_)) => "; see `tls.ca` and `tls.server_name` in protocol.toml",
                _ => "",
            };
            io::Error::other(format!("the TLS handshake failed: {error}{hint}"))
        })
    }
}

/// Verifies as usual, and also takes a certificate that is itself in the user's file, as a self-signed one would be.
#[derive(Debug)]
struct Verifier {
    own: Vec<CertificateDer<'static>>,
    chains: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.own.iter().any(|own| own == certificate) {
            return Ok(ServerCertVerified::assertion());
        }
        self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
