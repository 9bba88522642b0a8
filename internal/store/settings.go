package store

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/config"
)

const (
	dialTimeout  = 2 * time.Second
	replyTimeout = 5 * time.Second
	bufferSize   = 64 << 10
	// sentinelRefresh covers a switch of primary whose announcement was missed.
	sentinelRefresh = 5 * time.Second
)

// Settings say how to reach Valkey. They hold certificates and not their paths, so that settings are
// equal exactly when a connection can be kept.
type Settings struct {
	URL, KeyPrefix                     string
	CAPEM, CertificatePEM, KeyPEM      string
	SentinelUsername, SentinelPassword string
}

// SettingsFrom reads the files that a resolved configuration names.
func SettingsFrom(cfg config.Config) (Settings, error) {
	var failures []error
	read := func(setting, path string) string {
		if path == "" {
			return ""
		}
		content, err := os.ReadFile(path)
		if err != nil {
			failures = append(failures, fmt.Errorf("valkey_options %s: %w; give the path of a PEM file that Caddy can read", setting, err))
		}
		return string(content)
	}
	options := cfg.ValkeyOptions
	settings := Settings{
		URL: cfg.Valkey, KeyPrefix: cfg.KeyPrefix,
		CAPEM: read("ca_file", options.CAFile), CertificatePEM: read("cert_file", options.CertFile), KeyPEM: read("key_file", options.KeyFile),
		SentinelUsername: options.SentinelUsername, SentinelPassword: options.SentinelPassword,
	}
	return settings, errors.Join(failures...)
}

func (s Settings) clientOptions() (valkey.ClientOption, error) {
	options, err := valkey.ParseURL(s.URL)
	if err != nil {
		return options, errors.New("valkey: not a Valkey URL") // the parser's message may quote the password
	}
	options.DisableCache = true
	// A retry would hold a request until its deadline, when a quick 503 serves the client better.
	options.DisableRetry = true
	// One connection to a node lets concurrent calls share their system calls.
	options.PipelineMultiplex = -1
	options.ReadBufferEachConn, options.WriteBufferEachConn = bufferSize, bufferSize
	if options.Dialer.Timeout == 0 {
		options.Dialer.Timeout = dialTimeout
	}
	if options.ConnWriteTimeout == 0 {
		options.ConnWriteTimeout = replyTimeout
	}
	if options.TLSConfig != nil {
		if len(options.InitAddress) > 1 || options.Sentinel.MasterSet != "" {
			options.TLSConfig.ServerName = "" // each node is checked under its own name
		}
		err = s.addCertificates(options.TLSConfig)
	}
	options.Sentinel = valkey.SentinelOption{
		MasterSet: options.Sentinel.MasterSet, Username: s.SentinelUsername, Password: s.SentinelPassword,
		Dialer: options.Dialer, TLSConfig: options.TLSConfig, TopologyRefreshInterval: sentinelRefresh,
	}
	return options, err
}

func (s Settings) addCertificates(to *tls.Config) error {
	if s.CAPEM != "" {
		to.RootCAs = x509.NewCertPool()
		if !to.RootCAs.AppendCertsFromPEM([]byte(s.CAPEM)) {
			return errors.New("valkey_options ca_file: holds no certificate; give a PEM file")
		}
	}
	if s.CertificatePEM != "" {
		certificate, err := tls.X509KeyPair([]byte(s.CertificatePEM), []byte(s.KeyPEM))
		if err != nil {
			return fmt.Errorf("valkey_options cert_file and key_file: %w; give a PEM certificate and its key", err)
		}
		to.Certificates = []tls.Certificate{certificate}
	}
	return nil
}
