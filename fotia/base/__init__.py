"""What every part of fotia needs: errors, settings, days, safe writing, progress."""
