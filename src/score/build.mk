PACKAGES_score := libcrypto
