package config

import "github.com/valkey-io/valkey-go"

// ValkeyOptions are what a Valkey URL cannot say.
type ValkeyOptions struct {
	// A PEM file of the certificate authorities to trust, in place of the system's.
	CAFile string `json:"ca_file,omitempty"`

	// PEM files of a client certificate and its key.
	CertFile string `json:"cert_file,omitempty"`
	KeyFile  string `json:"key_file,omitempty"`

	// The user at the Sentinels. The URL holds the user at the primary.
	SentinelUsername string `json:"sentinel_username,omitempty"`
	SentinelPassword string `json:"sentinel_password,omitempty"`
}

func (r *resolver) valkey(written string, options ValkeyOptions) (string, ValkeyOptions) {
	const remedy = "write it like valkey://localhost:6379, or valkeys://user:password@host:6379 for TLS"
	url := r.required("valkey", written, remedy)
	options = ValkeyOptions{
		CAFile: r.text(options.CAFile), CertFile: r.text(options.CertFile), KeyFile: r.text(options.KeyFile),
		SentinelUsername: r.text(options.SentinelUsername), SentinelPassword: r.text(options.SentinelPassword),
	}
	parsed, err := valkey.ParseURL(url)
	switch {
	case url == "":
	case err != nil: // its message may quote the password
		r.refuse("valkey", "not a Valkey URL; %s", remedy)
	case parsed.TLSConfig == nil && options.CAFile+options.CertFile != "":
		r.refuse("valkey_options", "certificates are given, but the valkey URL has no TLS; begin it with valkeys://")
	case (options.CertFile == "") != (options.KeyFile == ""):
		r.refuse("valkey_options", "cert_file and key_file go together; give both or neither")
	case parsed.Sentinel.MasterSet == "" && options.SentinelUsername+options.SentinelPassword != "":
		r.refuse("valkey_options", "a Sentinel user is given, but the valkey URL names no primary; add ?master_set=NAME")
	}
	return url, options
}
