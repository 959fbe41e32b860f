package identity

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
)

// readKey returns the public key that some bytes hold, or else a copy of them as a secret. A public key must never
// be taken for a secret, as anyone who knows it could then sign tokens (RFC 8725, 2.1).
func readKey(data []byte) (any, error) {
	if start := bytes.Index(data, []byte("-----BEGIN")); start >= 0 {
		block, _ := pem.Decode(data[start:])
		if block == nil {
			return nil, errors.New("the Key starts as PEM does, but is damaged; check its line breaks")
		}
		key := publicKeyIn(block.Bytes)
		if key == nil {
			return nil, fmt.Errorf("the Key is a PEM block of type %q; give a public key or a certificate", block.Type)
		}
		return key, nil
	}
	if key := publicKeyIn(data); key != nil {
		return key, nil
	}
	// Keycloak shows a realm's key as the body of a PEM block.
	decoded, _ := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(data)) // what is not base64 holds no key
	if key := publicKeyIn(decoded); key != nil {
		return key, nil
	}
	for _, mark := range []string{`"kty"`, "ssh-rsa ", "ssh-ed25519 ", "ecdsa-sha2-", "BEGIN SSH2", "<RSAKeyValue>"} {
		if bytes.Contains(data, []byte(mark)) {
			return nil, errors.New("the Key is in JWK, SSH or XML form; give it as PEM, or give the address of a JWKS")
		}
	}
	return bytes.Clone(data), nil
}

// publicKeyIn returns nil unless der is a public key or a certificate.
func publicKeyIn(der []byte) any {
	if key, err := x509.ParsePKIXPublicKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKCS1PublicKey(der); err == nil {
		return key
	}
	if certificate, err := x509.ParseCertificate(der); err == nil {
		return certificate.PublicKey
	}
	return nil
}

var (
	rsaAlgorithms       = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}
	publicKeyAlgorithms = slices.Concat(rsaAlgorithms, []string{"ES256", "ES384", "ES512", "EdDSA"})
)

// algorithmsOf returns those that a key may be used with, and fails if it is too weak for any.
func algorithmsOf(key any) ([]string, error) {
	switch key := key.(type) {
	case []byte:
		if len(key) >= 32 {
			return []string{"HS256", "HS384", "HS512"}, nil
		}
	case *rsa.PublicKey:
		if key != nil && key.N != nil && key.N.BitLen() >= 2048 {
			return rsaAlgorithms, nil
		}
	case *ecdsa.PublicKey:
		if key != nil && key.Curve != nil {
			byCurve := map[string]string{"P-256": "ES256", "P-384": "ES384", "P-521": "ES512"}
			if algorithm := byCurve[key.Params().Name]; algorithm != "" {
				return []string{algorithm}, nil
			}
		}
	case ed25519.PublicKey:
		if len(key) == ed25519.PublicKeySize {
			return []string{"EdDSA"}, nil
		}
	}
	return nil, fmt.Errorf("that %T is of no use; give a secret of at least 32 bytes, or a public key: RSA of at least 2,048 bits, ECDSA or Ed25519", key)
}
