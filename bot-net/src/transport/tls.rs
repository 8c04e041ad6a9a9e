//! TLS settings, read when a role first needs them, so that decoding needs no certificate.

use std::io;
use std::sync::{Arc, OnceLock};

use bot_packets::Side;
use bot_packets::schema::manifest;
use tokio::net::TcpStream;
use tokio::sync::OnceCell;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{Resumption, WebPkiServerVerifier};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{
    self, AlertDescription, ClientConfig, DigitallySignedStruct, RootCertStore, ServerConfig, SignatureScheme,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::TransportError;

#[derive(Debug)]
pub(super) struct Tls {
    settings: manifest::Tls,
    client: OnceCell<Result<Arc<ClientConfig>, String>>,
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

fn private_key(path: &str) -> Result<PrivateKeyDer<'static>, String> {
    // The parser's error can quote the file.
    PrivateKeyDer::from_pem_file(path).map_err(|_| format!("cannot read a PEM key from {path}"))
}

fn client_config(settings: &manifest::Tls) -> Result<Arc<ClientConfig>, String> {
    let own = settings.ca.as_deref().map(certificates).transpose()?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(own.clone().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs));
    let chains = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider()).build();
    let chains = chains.map_err(|_| "there is no certificate to trust; name one in `tls.ca`")?;
    let verifier = Arc::new(Verifier { own: own.unwrap_or_default(), chains });
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = config.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(verifier);
    let mut config = match (&settings.client_certificate, &settings.client_key) {
        (Some(certificate), Some(key)) => config
            .with_client_auth_cert(certificates(certificate)?, private_key(key)?)
            .map_err(|error| format!("cannot use {certificate} with {key}: {error}"))?,
        _ => config.with_no_client_auth(),
    };
    // Players do not share sessions, so each bot must cost the server a whole handshake.
    config.resumption = Resumption::disabled();
    Ok(Arc::new(config))
}

/// Gives an error of TLS its kind and a plain text. Any other error stays as it is.
///
/// Reads need this too: TLS 1.3 refuses a client's certificate after the client has finished its handshake.
pub(super) fn explain(error: io::Error) -> io::Error {
    use AlertDescription as Alert;
    use rustls::Error::{AlertReceived, InvalidCertificate, NoCertificatesPresented};
    const OWN_CERTIFICATE: &str = "see `tls.client_certificate` in protocol.toml";
    let Some(cause) = error.get_ref().and_then(|it| it.downcast_ref::<rustls::Error>()) else { return error };
    let failed = |hint| format!("the TLS handshake failed: {cause}{hint}");
    io::Error::from(match cause {
        InvalidCertificate(_) => {
            TransportError::Certificate(failed("; see `tls.ca` and `tls.server_name` in protocol.toml"))
        }
        NoCertificatesPresented => TransportError::Certificate(failed("")),
        AlertReceived(
            alert @ (Alert::AccessDenied
            | Alert::BadCertificate
            | Alert::CertificateExpired
            | Alert::CertificateRequired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::UnknownCA
            | Alert::UnsupportedCertificate),
        ) => TransportError::Certificate(format!(
            "the other side refuses our certificate, or wants one, with the TLS alert {alert:?}; {OWN_CERTIFICATE}"
        )),
        // TLS 1.2 has no alert of its own for a missing certificate.
        AlertReceived(alert @ Alert::HandshakeFailure) => TransportError::Tls(format!(
            "the other side sent the TLS alert {alert:?}; if it wants a certificate, {OWN_CERTIFICATE}"
        )),
        AlertReceived(alert) => TransportError::Tls(format!("the other side sent the TLS alert {alert:?}")),
        _ => TransportError::Tls(format!("TLS failed: {cause}")),
    })
}

impl Tls {
    pub fn new(settings: manifest::Tls) -> Result<Tls, String> {
        if settings.client_certificate.is_some() != settings.client_key.is_some() {
            return Err("`tls.client_certificate` and `tls.client_key` go together".into());
        }
        Ok(Tls { settings, client: OnceCell::new(), server: OnceLock::new() })
    }

    /// Reads the files that this role needs.
    pub fn prepare(&self, role: Side) -> io::Result<()> {
        match role {
            Side::Client => {
                let config = self.client.get().cloned().unwrap_or_else(|| client_config(&self.settings));
                // If a connection has been quicker, it has read the same files.
                let _ = self.client.set(config.clone());
                config.map(drop).map_err(io::Error::other)
            }
            Side::Server => self.acceptor().map(drop),
        }
    }

    /// Reading the system's certificates takes long enough to delay the other bots of this thread.
    async fn connector(&self) -> io::Result<TlsConnector> {
        let build = || {
            let settings = self.settings.clone();
            tokio::task::spawn_blocking(move || client_config(&settings))
        };
        self.client.get_or_try_init(build).await?.clone().map(TlsConnector::from).map_err(io::Error::other)
    }

    fn acceptor(&self) -> io::Result<TlsAcceptor> {
        let build = || {
            let (Some(certificate), Some(key)) = (&self.settings.certificate, &self.settings.key) else {
                return Err("a server needs `tls.certificate` and `tls.key`".into());
            };
            let secret = private_key(key)?;
            let chain = certificates(certificate)?;
            let clients = match &self.settings.client_ca {
                Some(path) => {
                    let mut roots = RootCertStore::empty();
                    roots.add_parsable_certificates(certificates(path)?);
                    let verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider()).build();
                    verifier.map_err(|error| format!("cannot use {path}: {error}"))?
                }
                None => WebPkiClientVerifier::no_client_auth(),
            };
            let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
            let config = config.and_then(|it| it.with_client_cert_verifier(clients).with_single_cert(chain, secret));
            config.map(Arc::new).map_err(|error| format!("cannot use {certificate} with {key}: {error}"))
        };
        self.server.get_or_init(build).clone().map(TlsAcceptor::from).map_err(io::Error::other)
    }

    pub async fn accept(&self, stream: TcpStream) -> io::Result<tokio_rustls::server::TlsStream<TcpStream>> {
        self.acceptor()?.accept(stream).await.map_err(explain)
    }

    pub async fn connect(&self, host: &str, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let name = self.settings.server_name.as_deref().unwrap_or(host);
        let name =
            ServerName::try_from(name.to_owned()).map_err(|error| io::Error::other(format!("`{name}`: {error}")))?;
        self.connector().await?.connect(name, stream).await.map_err(explain).map_err(|error| {
            if TransportError::within(&error).is_some() {
                return error;
            }
            io::Error::other(format!("the TLS handshake failed: {error}"))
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

#[test]
fn a_client_reads_its_certificates_on_another_thread() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(1).build().unwrap();
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let tls = Tls::new(manifest::Tls { ca: Some("missing.pem".into()), ..Default::default() }).unwrap();

        // While the only other thread is taken, nothing can find out that the file is missing.
        let (release, released) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        let mut connecting = std::pin::pin!(tls.connect("localhost", stream));
        assert!(connecting.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop())).is_pending());

        drop(release);
        assert!(connecting.await.unwrap_err().to_string().starts_with("cannot read missing.pem"));
    });
}
